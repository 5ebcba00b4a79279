"""One module for each command, named like it. They import the pipelines on use, so that --help is quick."""
