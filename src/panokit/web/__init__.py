"""Review in the browser: a folder, its report, and the HTTP API and page over them."""
