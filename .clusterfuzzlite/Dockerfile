FROM gcr.io/oss-fuzz-base/base-builder-rust
RUN apt-get update && apt-get install -y --no-install-recommends libclang-dev libz3-dev pkg-config zip
COPY . $SRC/negzero
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/negzero
