from rigapp.cli.app import main

if __name__ == "__main__":
    try:
        main()
    finally:
        # If a Ctrl-C falls inside an `exec`, as when a dataclass is built, `python -m` ends by that signal
        # though it was handled. The next `exec` clears Python's note of it.
        exec("")
