"""The studio: a local server over the API, and the page in `pages/` that uses it.

`app` has the routes and `requests` their bodies. `actions` does the work, as `jobs`. A `shelf`
holds styles and uploaded scores, and `takes` the pieces made, each with the `steps` that made it.
"""
