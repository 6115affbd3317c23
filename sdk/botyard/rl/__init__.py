"""Games as PettingZoo environments, and trained policies as bots. See docs/learning.md."""

try:
    from botyard.rl._encoding import Encoding, Observation, encoding_for
    from botyard.rl._env import env
    from botyard.rl._policy import PolicyBot
except ModuleNotFoundError as error:
    if (error.name or "").partition(".")[0] not in ("gymnasium", "numpy", "pettingzoo"):
        raise
    raise ModuleNotFoundError(
        f"botyard.rl needs {error.name}, which comes with the rl extra. "
        "In a clone of botyard, run: pip install '.[rl]'",
        name=error.name,
    ) from None

__all__ = ["Encoding", "Observation", "PolicyBot", "encoding_for", "env"]
