"""The models that are used when the settings name none."""

EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# With a key and no FLOWHAND_MODEL, the first of these that has a key is used.
DEFAULT_MODELS = {
    "openai": "gpt-6-luna",
    "anthropic": "claude-haiku-4-5",
    "google": "gemini-3.8-flash",
    "deepseek": "deepseek-flash",
}
