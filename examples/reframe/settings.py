"""A ReFrame configuration for one machine with mpirun. A centre uses its own."""

site_configuration = {
    "systems": [
        {
            "name": "workstation",
            "hostnames": [".*"],
            "partitions": [
                {
                    "name": "cores",
                    "scheduler": "local",
                    "launcher": "mpirun",
                    "environs": ["builtin"],
                    "max_jobs": 1,
                }
            ],
        }
    ]
}
