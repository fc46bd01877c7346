# For `accelerate launch --config_file`. Each GPU holds the whole backbone. Give their number as --num_processes.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
mixed_precision: bf16
num_machines: 1
num_processes: 2
use_cpu: false
