# For `accelerate launch --config_file`. The GPUs share the frozen language model. Give their number as --num_processes.
# What is sharded is set in processes.py, so there is no wrapping policy here. No GPU has run this.
compute_environment: LOCAL_MACHINE
distributed_type: FSDP
fsdp_config:
  fsdp_version: 2
  fsdp_cpu_ram_efficient_loading: false
  fsdp_sync_module_states: false
mixed_precision: bf16
num_machines: 1
num_processes: 2
use_cpu: false
