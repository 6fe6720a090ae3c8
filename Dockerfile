# Every role runs from this image. With TORCH=cuda it can use a GPU, and is several gigabytes larger.
FROM python:3.11.14-slim-bookworm
ARG TORCH=cpu
# With TORCH=cuda, this index has another build of torch than PyPI's, for an older driver or card.
ARG TORCH_INDEX=

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /src

# Install torch first, so that a change of the code does not download it again. torch.compile needs g++.
COPY constraints.txt ./
RUN if [ "$TORCH" = cuda ]; then \
        apt-get update && apt-get install -y --no-install-recommends g++ && rm -rf /var/lib/apt/lists/* \
        && pip install "$(grep '^torch==' constraints.txt)" ${TORCH_INDEX:+--index-url "$TORCH_INDEX"}; \
    else \
        pip install --constraint constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch; \
    fi

COPY pyproject.toml README.md ./
COPY migrations migrations
COPY jobs jobs
RUN pip install --constraint constraints.txt . \
    && useradd --create-home --uid 10001 longtake \
    && install -d -o longtake -g longtake /data /cache

USER 10001
WORKDIR /home/longtake
ENV LONGTAKE_DATA_DIR=/data
ENV HF_HOME=/cache/huggingface
ENV TORCHINDUCTOR_CACHE_DIR=/cache/compiled
CMD ["longtake", "--help"]
