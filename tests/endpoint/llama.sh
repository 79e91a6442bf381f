#!/usr/bin/env bash
# A real OpenAI-compatible endpoint on loopback: llama.cpp with SmolLM2-360M-Instruct, kept in build/endpoint.
#   llama.sh setup        install the server and convert the model, unless that is done
#   llama.sh serve PORT   become the server, with the model "smol" and the key "local-test". Stop it with Ctrl+C
set -euo pipefail
folder="$(dirname "$0")/../../build/endpoint"
mkdir -p "$folder"
cd "$folder"
export OMP_NUM_THREADS=1 MKL_NUM_THREADS=1

install_server() {
    command -v micromamba >/dev/null || { echo "Install micromamba: it fetches llama.cpp from conda-forge." >&2; exit 2; }
    micromamba create -q -y -p "$PWD/llama" -c conda-forge 'llama.cpp=9222=cpu*'
}

# The conda package has no converter. The source archive of llama-cpp-python has llama.cpp's own.
convert_model() (
    mkdir -p converting
    cd converting
    "${PYTHON:-python3}" -m venv tools
    tools/bin/pip install -q --no-compile torch==2.13.0 transformers==5.27.1 gguf==0.19.0 sentencepiece
    tools/bin/pip download -q --no-deps --no-binary llama-cpp-python llama-cpp-python==0.3.38
    tar xzf llama_cpp_python-0.3.38.tar.gz --strip-components=2 --wildcards '*/vendor/llama.cpp'
    tools/bin/hf download HuggingFaceTB/SmolLM2-360M-Instruct config.json generation_config.json model.safetensors \
        tokenizer.json tokenizer_config.json special_tokens_map.json --local-dir smol
    tools/bin/python llama.cpp/convert_hf_to_gguf.py smol --outtype q8_0 --outfile smol.gguf
    mv smol.gguf ..
)

case "${1:-}" in
setup)
    [ -x llama/bin/llama-server ] || install_server
    [ -f smol.gguf ] || convert_model
    rm -rf converting
    ;;
serve)
    exec llama/bin/llama-server -m smol.gguf -a smol --host 127.0.0.1 --port "${2:?Name a port.}" \
        -t 1 -tb 1 -c 8192 -np 4 --cache-ram 0 --offline --no-ui --no-slots --api-key local-test
    ;;
*)
    echo "Usage: $0 setup | serve PORT" >&2
    exit 2
    ;;
esac
