ARG STANDOFF_BASE_IMAGE=python:3.12-slim
FROM ${STANDOFF_BASE_IMAGE}
COPY verifier.py /opt/verifier.py
USER nobody
WORKDIR /tmp
