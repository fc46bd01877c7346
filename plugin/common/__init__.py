"""What every part of the plugin uses: coroutines, messages and safe writing."""
