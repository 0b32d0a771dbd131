"""Three hosts on one machine: each a network, UTS and mount namespace, joined by a bridge in a
fourth. Nothing connects them to the machine's own network, and they end with their processes."""

import contextlib
import os
import shlex
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from driver import BUILD, IS_OPEN_MPI, MPIEXEC, kill_all, wait_until

HOSTS = ["host1", "host2", "host3"]


class NotPermittedError(Exception):
    pass


def address_of(host):
    return f"10.77.0.{HOSTS.index(host) + 1}"


class Cluster:
    """All hosts share `folder`, but each has its own `local`, seen from here as `disk_of(host)`."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.local = self.folder / "local"
        self.holders = {}
        self.servers = []
        self.ip = shutil.which("ip", path=os.environ["PATH"] + ":/usr/sbin:/sbin")

    def disk_of(self, host):
        return self.folder / f"disk-of-{host}"

    def __enter__(self):
        if not self.ip:
            raise NotPermittedError("the hosts need iproute2")
        try:
            self.build()
        except (subprocess.CalledProcessError, FileNotFoundError) as error:
            self.__exit__()
            cause = getattr(error, "stderr", error)
            raise NotPermittedError(f"cannot make namespaces here: {cause}") from error
        return self

    def __exit__(self, *_):
        self.kill_jobs()
        for server in self.servers:
            server.kill()
            server.wait()
        for holder in self.holders.values():
            holder.communicate()

    def hold(self, name, unshare):
        """Keeps namespaces for as long as this process keeps a pipe."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        holder = subprocess.Popen([*unshare, "sh", "-c", "echo; read _"], text=True, **pipes)
        if not holder.stdout.readline():
            raise subprocess.CalledProcessError(1, unshare, stderr=holder.communicate()[1])
        self.holders[name] = holder

    def entering(self, name, *kinds):
        target = f"--target={self.holders[name].pid}"
        return ["nsenter", target, "--preserve-credentials", *(f"--{kind}" for kind in kinds)]

    def inside(self, host):
        return self.entering(host, "user", "net", "uts", "mount")

    def build(self):
        def do(prefix, *words):
            subprocess.run([*prefix, *map(str, words)], check=True, capture_output=True, text=True)

        self.local.mkdir()
        names = self.folder / "hosts"
        names.write_text("127.0.0.1 localhost\n" + "".join(f"{address_of(h)} {h}\n" for h in HOSTS))
        self.hold("switch", ["unshare", "--map-root-user", "--net"])
        switch = self.entering("switch", "user", "net")
        do(switch, self.ip, "link", "add", "switch", "up", "type", "bridge")
        for host in HOSTS:
            self.hold(host, [*switch, "unshare", "--net", "--uts", "--mount"])
            peer = f"peer name eth0 netns {self.holders[host].pid}"
            do(switch, self.ip, *f"link add {host} up master switch type veth {peer}".split())
            self.disk_of(host).mkdir()
            for setting in [
                "link set lo up",
                f"address add {address_of(host)}/24 dev eth0",
                "link set eth0 up",
            ]:
                do(self.inside(host), self.ip, *setting.split())
            do(self.inside(host), "hostname", host)
            do(self.inside(host), "mount", "--bind", names, "/etc/hosts")
            do(self.inside(host), "mount", "--bind", self.disk_of(host), self.local)
            do(self.inside(host), "mount", "-t", "tmpfs", "none", "/dev/shm")
        self.write_remote_shell()

    def mount_with_caches(self, folder):
        """Returns a path at which each host sees the folder through a write-back cache of its own."""
        program, point = (
            BUILD / "tests/write_back_cache",
            self.folder / f"cached-{len(self.servers)}",
        )
        if not program.exists():
            raise NotPermittedError("separate caches need libfuse 3")
        point.mkdir()
        for host in HOSTS:
            # It is outside the host's network, so that it outlives the jobs that are killed.
            command = [*self.entering(host, "user", "mount"), program, folder, point]
            server = subprocess.Popen(command, stderr=subprocess.DEVNULL)
            self.servers.append(server)
            mounts = Path(f"/proc/{self.holders[host].pid}/mounts")
            wait_until(
                lambda s=server, m=mounts: s.poll() is not None or point.name in m.read_text()
            )
            if server.poll() is not None:
                raise NotPermittedError("cannot mount a FUSE file system here")
        return point

    def forget_sizes(self, point):
        """The kernel keeps a cached file's size until it evicts the file, which this makes it do."""
        for host in HOSTS:
            subprocess.run([*self.inside(host), "mount", "-i", "-o", "remount", point], check=True)

    def write_remote_shell(self):
        cases = "".join(
            f'  {host}) exec {shlex.join(self.entering(host, "net", "uts", "mount"))} sh -c "$*" ;;\n'
            for host in HOSTS
        )
        shell = self.folder / "remote-shell"
        shell.write_text(f"#!/bin/sh\nhost=$1\nshift\ncase $host in\n{cases}esac\nexit 1\n")
        shell.chmod(0o755)

    def launcher(self, *hosts):
        """Starts a rank on each host named, in the current folder."""
        shell = self.folder / "remote-shell"
        settings = [
            f"OMPI_MCA_plm_rsh_agent={shell}",
            f"PRTE_MCA_plm_ssh_agent={shell}",
            # Open MPI 6 otherwise finds no route between these namespaces.
            "OMPI_MCA_btl_tcp_if_include=eth0",
            "OMPI_MCA_mpi_yield_when_idle=1",
            "OMP_NUM_THREADS=1",
        ]
        # Hydra takes a repeated name for another node.
        slots = ",".join(f"{host}:{count}" for host, count in Counter(hosts).items())
        if IS_OPEN_MPI:
            options = ["--host", slots, "--bind-to", "none"]
        else:
            options = ["-hosts", slots, "-launcher", "rsh", "-launcher-exec", str(shell)]
        start = ["env", f"--chdir={Path.cwd()}", *settings, MPIEXEC, "-n", str(len(hosts))]
        return [*self.inside(hosts[0]), *start, *options]

    def running_on(self, hosts):
        holders = {str(self.holders[host].pid) for host in hosts if host in self.holders}
        networks = {os.readlink(f"/proc/{holder}/ns/net") for holder in holders}
        running = []
        for process in set(filter(str.isdigit, os.listdir("/proc"))) - holders:
            with contextlib.suppress(OSError):
                if os.readlink(f"/proc/{process}/ns/net") in networks:
                    running.append(int(process))
        return running

    def count_running(self, program):
        count = 0
        for process in self.running_on(HOSTS):
            with contextlib.suppress(OSError):
                count += Path(f"/proc/{process}/comm").read_text() == f"{program}\n"
        return count

    def stacks(self):
        """The command of each process that still runs, and where gdb finds its threads."""
        text = ""
        for process in self.running_on(HOSTS):
            for words in [
                ["ps", "-o", "pid,stat,args", "-p"],
                ["gdb", "-batch", "-ex", "thread apply all backtrace", "-p"],
            ]:
                found = subprocess.run([*words, str(process)], capture_output=True, text=True)
                text += found.stdout
        return text

    def kill_jobs(self, hosts=HOSTS):
        """Kills all that runs on these hosts, as a loss of power would."""
        while running := self.running_on(hosts):
            kill_all(running)
