# From the repository's root: docker build --file deploy/Dockerfile --tag fieldwarden:0.1.0 .

FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --no-default-features --features server --bin fieldwarden \
    && strip target/release/fieldwarden \
    && .ci/release/notices --no-default-features --features server >target/THIRD-PARTY-NOTICES.txt

# The same Debian release as above, so that the binary finds the glibc that it was linked against.
FROM debian:bookworm-slim
# For Postgres, token issuers and collectors behind TLS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /source/LICENSE /usr/share/doc/fieldwarden/
COPY --from=build /source/target/THIRD-PARTY-NOTICES.txt /usr/share/doc/fieldwarden/
COPY --from=build /source/target/release/fieldwarden /usr/local/bin/
# A number, since Kubernetes cannot tell whether a name is root.
USER 65532:65532
EXPOSE 7411 7412
ENTRYPOINT ["fieldwarden"]
CMD ["serve", "--listen=0.0.0.0:7411", "--metrics-listen=0.0.0.0:7412"]
