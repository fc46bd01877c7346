"""The pretrained vision-language model, and how a scene and a question go through it."""
