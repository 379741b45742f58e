FROM python:3.11-slim

RUN --mount=type=bind,target=/source pip install --no-cache-dir /source \
    && useradd --create-home hetlink \
    && install -d -o hetlink /work

USER hetlink
WORKDIR /work
ENTRYPOINT ["hetlink"]
CMD ["--help"]
