"""The web app, and the JSON API that it uses."""
