# Any Debian-like image with Python 3.14 and its venv module will do as the base.
ARG BASE=python:3.14-slim

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY keepsight keepsight
COPY tracker_core tracker_core
COPY service service
RUN python3 -m venv /opt/keepsight \
    && /opt/keepsight/bin/pip install --no-cache-dir --constraint constraints.txt ".[s3]"

FROM ${BASE}
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /cache keepsight \
    && install -d -o keepsight -g keepsight /data /cache
COPY --from=build /opt/keepsight /opt/keepsight
# Kernels are compiled for the CPU that runs them, at the first start, and kept in /cache.
ENV PATH=/opt/keepsight/bin:$PATH \
    KEEPSIGHT_DATA_DIR=/data \
    KEEPSIGHT_MODEL_DIR=/data/models \
    XDG_CACHE_HOME=/cache
USER 10001:10001
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["keepsight"]
CMD ["api", "--host", "0.0.0.0"]
