# Debian 12 or 13. It only builds: the final image holds the binary and its libraries, and no shell.
ARG BASE=debian:12-slim
# It fetches GCC and CMake, since Debian's are too old.
ARG MICROMAMBA=mambaorg/micromamba:2

FROM ${MICROMAMBA} AS micromamba

FROM ${BASE} AS build
COPY --from=micromamba /bin/micromamba /usr/local/bin/
WORKDIR /src
COPY dev .
COPY packaging/provide-tools packaging/
RUN ./dev deps
ENV PATH=/src/build/toolchain/bin:/usr/sbin:/usr/bin
COPY . .
RUN cmake -S . -B /build -G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 && cmake --build /build
RUN packaging/collect-runtime /build /image \
 && install -d -o 65532 -g 65532 /image/var/lib/spillway

FROM scratch
COPY --from=build /image /
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
ENV PATH=/usr/bin \
    STATE_DIRECTORY=/var/lib/spillway \
    SPILLWAY_BIND=0.0.0.0 \
    SPILLWAY_ADMIN_BIND=0.0.0.0
VOLUME /var/lib/spillway
EXPOSE 8094/tcp 8094/udp 8186/tcp 8095/tcp
HEALTHCHECK --interval=10s --timeout=5s CMD ["spillway", "health"]
ENTRYPOINT ["spillway"]
