# A sample's records are placed in `verifier` alone. Tools run in `default` and fetch them by HTTP.
services:
  default:
    build: &build
      context: .
      args:
        STANDOFF_BASE_IMAGE: ${STANDOFF_BASE_IMAGE:-python:3.12-slim}
    command: [sleep, infinity]
    init: true
    stop_grace_period: 0s
    cap_drop: [ALL]
    networks: [sealed]
  verifier:
    build: *build
    command: [python, /opt/record_server.py]
    init: true
    stop_grace_period: 0s
    cap_drop: [ALL]
    networks: [sealed]
networks:
  sealed:
    internal: true
