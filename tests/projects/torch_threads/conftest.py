import torch

torch.set_num_threads(2)
(torch.ones(600, 600) @ torch.ones(600, 600)).exp().sum()
