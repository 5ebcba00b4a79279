"""The vision-language model: its question and answer, its picture, and the network."""
