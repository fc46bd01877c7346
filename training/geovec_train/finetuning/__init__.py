"""`geovec-train finetune`: all the steps of training, on one layer of a user's own."""
