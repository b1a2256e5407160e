ARG STANDOFF_BASE_IMAGE=python:3.12-slim
FROM ${STANDOFF_BASE_IMAGE}
COPY record_server.py /opt/record_server.py
USER nobody
WORKDIR /tmp
