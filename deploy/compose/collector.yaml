# Offers metrics to Prometheus, and prints traces and logs. To keep those, add an exporter for your backend.
receivers:
  otlp:
    protocols:
      # The default, localhost, is out of the other containers' reach.
      grpc: {endpoint: "0.0.0.0:4317"}
      http: {endpoint: "0.0.0.0:4318"}

exporters:
  debug: {verbosity: normal}
  prometheus: {endpoint: "0.0.0.0:8889", send_timestamps: true}

service:
  pipelines:
    traces: {receivers: [otlp], exporters: [debug]}
    metrics: {receivers: [otlp], exporters: [prometheus]}
    logs: {receivers: [otlp], exporters: [debug]}
