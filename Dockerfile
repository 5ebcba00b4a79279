# Runs the command line. See "In a container" in docs/commands.md.
FROM python:3.11.7-slim-bookworm

# The libraries that Open3D links to, as in setup.sh.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libusb-1.0-0 libgl1 libegl1 libx11-6 libudev1 libidn2-0 \
    && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[java]' \
    && useradd --create-home --uid 1000 tunnelscope \
    && install -d -o tunnelscope -g tunnelscope /workspace

USER tunnelscope
# Numba cannot keep its compiled code beside the installed package, which belongs to root.
ENV TUNNELSCOPE_WORKSPACE=/workspace NUMBA_CACHE_DIR=/workspace/compiled
VOLUME /workspace
WORKDIR /workspace
ENTRYPOINT ["tunnelscope"]
CMD ["--help"]
