# From the top of the repository:
#   docker build -f deploy/Dockerfile -t sparsefield .
#   docker build -f deploy/Dockerfile -t sparsefield:gpu --build-arg EXTRA=gpu .
FROM python:3.11-slim-bookworm AS build
# The gpu extra brings CUDA and cuDNN as wheels, so both images have the same base.
ARG EXTRA=cpu
WORKDIR /source
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY node node
COPY basestation basestation
COPY export export
ENV UV_PROJECT_ENVIRONMENT=/opt/sparsefield UV_COMPILE_BYTECODE=1
# hadolint ignore=DL3013
RUN pip install --no-cache-dir uv && uv sync --frozen --no-dev --no-editable --extra "$EXTRA"

FROM python:3.11-slim-bookworm AS base
COPY --from=build /opt/sparsefield /opt/sparsefield
ENV PATH=/opt/sparsefield/bin:$PATH NUMBA_CACHE_DIR=/tmp/numba MPLCONFIGDIR=/tmp/matplotlib
RUN useradd --uid 10001 sparsefield && install -d -o sparsefield -m 750 /var/lib/sparsefield

# mosquitto, with the commands that configure it. It drops root by itself.
FROM base AS broker
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends mosquitto \
    && rm -rf /var/lib/apt/lists/*
CMD ["/usr/sbin/mosquitto", "-c", "/etc/sparsefield/broker/mosquitto.conf"]

FROM base AS station
USER 10001
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
VOLUME /var/lib/sparsefield
CMD ["sparsefield", "serve", "--data", "/var/lib/sparsefield"]
