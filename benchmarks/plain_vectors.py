"""hoptrail beside LlamaIndex's plain vector index, with the same embedder: to ingest some files, and to search them.

LlamaIndex needs torch, so it has an environment of its own, whose Python is the first argument:

    pip install llama-index-core llama-index-readers-file llama-index-embeddings-huggingface

Each side runs in a new process, and its time takes in loading the libraries and models, and saving the result.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
QUERIES = (
    "capital expenditure",
    "Who is the auditor?",
    "risks from foreign exchange rates",
    "number of employees",
    "legal proceedings",
    "share repurchases during the year",
    "goodwill impairment",
)
# The embedder reads 256 tokens. With LlamaIndex's default of 1,024 to a chunk, most of the text is never embedded.
SIDES = {"hoptrail": None, "LlamaIndex, 256 tokens": (256, 20), "LlamaIndex, its default 1,024": (1024, 200)}


def hoptrail(files, folder, _):
    from hoptrail import KnowledgeBase

    kb = KnowledgeBase(folder, embedder=EMBEDDER)
    assert not kb.ingest(files, progress=False).failed
    return kb.search


def llama_index(files, folder, chunking):
    from llama_index.core import Settings, SimpleDirectoryReader, VectorStoreIndex
    from llama_index.embeddings.huggingface import HuggingFaceEmbedding

    Settings.embed_model = HuggingFaceEmbedding(EMBEDDER, device="cpu")
    Settings.chunk_size, Settings.chunk_overlap = chunking
    index = VectorStoreIndex.from_documents(SimpleDirectoryReader(input_files=files).load_data())
    index.storage_context.persist(folder)
    return index.as_retriever(similarity_top_k=10).retrieve


def measure(side, files):
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        search = (llama_index if SIDES[side] else hoptrail)(files, folder, SIDES[side])
        ingestion, searches = time.perf_counter() - started, []
        for query in QUERIES * 3:
            started = time.perf_counter()
            assert len(search(query)) == 10
            searches.append(time.perf_counter() - started)
    print(json.dumps([ingestion, statistics.median(searches)]))


def main(python, *files):
    ours = None
    for side, chunking in SIDES.items():
        command = [python if chunking else sys.executable, __file__, "--side", side, *files]
        ingestion, search = json.loads(subprocess.check_output(command).splitlines()[-1])
        ours = ours or (ingestion, search)
        print(f"{side}: ingestion {ingestion:.0f} s, a search {1000 * search:.0f} ms", end="; ")
        print(f"hoptrail takes {ours[0] / ingestion:.2f} and {ours[1] / search:.2f} of that", flush=True)


if __name__ == "__main__":
    measure(sys.argv[2], sys.argv[3:]) if sys.argv[1] == "--side" else main(*sys.argv[1:])
