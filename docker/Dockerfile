# From the repository's root: docker build -f docker/Dockerfile -t clickmine .
FROM python:3.15-slim AS base-amd64
# Kernels are compiled once, at build time, so they may use only what every node's processor has.
ARG CPU=x86-64-v3
ENV NUMBA_CPU_NAME=$CPU

FROM python:3.15-slim AS base-arm64
ARG CPU=generic
ENV NUMBA_CPU_NAME=$CPU

FROM base-$TARGETARCH AS base
ENV PATH=/opt/clickmine/bin:$PATH NUMBA_CPU_FEATURES=""

FROM base AS build
COPY pyproject.toml constraints.txt README.md /source/
COPY worker /source/worker
RUN python -m venv /opt/clickmine
ARG EXTRAS
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[${EXTRAS:-registry}]"
RUN NUMBA_CACHE_DIR=/opt/clickmine/kernels python -m clickmine.pipeline.warm_up
RUN pip uninstall --yes pip && chmod -R a+rX /opt/clickmine/kernels

FROM base
COPY --from=build /opt/clickmine /opt/clickmine
COPY --chmod=755 docker/entrypoint.sh /opt/clickmine/entrypoint.sh
ENV NUMBA_CACHE_DIR=/dev/shm/clickmine-kernels CLICKMINE_METRICS_HOST=0.0.0.0 CLICKMINE_METRICS_PORT=9464
USER 65532:65532
EXPOSE 9464
ENTRYPOINT ["/opt/clickmine/entrypoint.sh"]
CMD ["run"]
