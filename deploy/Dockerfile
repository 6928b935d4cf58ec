# From the repository's root: docker build -f deploy/Dockerfile -t tickside .

# Any image with Go in /usr/local/go, a shell and CA roots.
ARG BUILDER=golang:1.26

FROM --platform=$BUILDPLATFORM $BUILDER AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /out/tickside \
      -ldflags "-s -w ${VERSION:+-X github.com/tickside/tickside/api.Version=$VERSION}" ./cmd/tickside \
 && mkdir -p /out/volumes/keys /out/volumes/state /out/volumes/token \
 && cp LICENSE /out/ && chmod 644 /out/LICENSE

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/local/go/lib/time/zoneinfo.zip /out/LICENSE /usr/share/tickside/
# A new named volume takes the owner of the folder that it covers; without these it would be root's.
COPY --from=build --chown=65532:65532 /out/volumes/ /var/lib/tickside/
COPY --from=build /out/tickside /usr/local/bin/
ENV PATH=/usr/local/bin \
    ZONEINFO=/usr/share/tickside/zoneinfo.zip \
    XDG_CONFIG_HOME=/var/lib/tickside/keys \
    TICKSIDE_STATE_DIR=/var/lib/tickside/state
# A number, because Kubernetes cannot check runAsNonRoot against a name.
USER 65532:65532
EXPOSE 8000
ENTRYPOINT ["tickside"]
CMD ["serve", "--listen", "0.0.0.0:8000"]
