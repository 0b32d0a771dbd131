# Kindling on Debian, by the steps of the README.
#   podman build -f Containerfile -t kindling .
#   podman run --rm -v "$PWD":/data kindling mpirun -n 2 kindling run /opt/kindling/share/kindling/inputs/quickstart.toml
FROM debian:13
COPY . /src
RUN /src/scripts/demo && /src/scripts/test && cmake --install /src/build --prefix /opt/kindling && rm -r /src
ENV PATH=/opt/kindling/bin:$PATH OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
WORKDIR /data
CMD ["kindling", "--help"]
