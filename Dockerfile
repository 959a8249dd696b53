FROM python:3.12-slim

# The extras to install, as in: docker build --build-arg EXTRAS=redis,mcp .
ARG EXTRAS=postgres,redis,mongodb,dynamodb,upstash,zep,mcp

WORKDIR /source
COPY pyproject.toml README.md LICENSE requirements.lock ./
COPY src src
RUN pip install --no-cache-dir --constraint requirements.lock ".[${EXTRAS}]" \
    && useradd --uid 1000 --create-home erstwhile \
    && install -d -o erstwhile /data

USER erstwhile
WORKDIR /data
# The embedding model is downloaded at the first start, and kept in the volume.
ENV ERSTWHILE_STORE=/data/memory.db HF_HOME=/data/models
VOLUME /data
EXPOSE 8420
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8420/readyz', timeout=15)"]

ENTRYPOINT ["erstwhile"]
CMD ["serve", "--host", "0.0.0.0"]
