"""What each producer of spans or runs writes, put into OpenTelemetry's GenAI terms."""
