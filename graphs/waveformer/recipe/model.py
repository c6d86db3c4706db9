"""The WaveFormer encoder, written so that every linear layer exports as one ONNX Gemm."""

import torch
from torch import Tensor, nn

CHANNELS, SAMPLES, PATCH = 8, 1000, 50
PATCHES = SAMPLES // PATCH
WIDTH, HEADS, BLOCKS, CLASSES = 256, 8, 6, 6
HEAD_WIDTH = WIDTH // HEADS
TOKENS = 1 + CHANNELS * PATCHES


def rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Apply rotary position embedding to adjacent pairs of x [batch, head, token, width]."""
    batch, _, tokens, _ = x.shape
    pairs = x.permute(2, 0, 1, 3).reshape(tokens, batch, HEADS, HEAD_WIDTH // 2, 2)
    even, odd = pairs[..., 0], pairs[..., 1]
    turned = torch.stack([even * cos - odd * sin, even * sin + odd * cos], dim=-1)
    return turned.reshape(tokens, batch, HEADS, HEAD_WIDTH).permute(1, 2, 0, 3)


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.proj = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        batch, tokens, _ = x.shape
        qkv = self.qkv(x.reshape(-1, WIDTH)).reshape(batch, tokens, 3, HEADS, HEAD_WIDTH)
        qkv = qkv.permute(2, 0, 3, 1, 4)
        q, k, v = rotate(qkv[0], cos, sin), rotate(qkv[1], cos, sin), qkv[2]
        weights = torch.softmax((q @ k.transpose(-2, -1)) * HEAD_WIDTH**-0.5, dim=-1)
        mixed = (weights @ v).transpose(1, 2).reshape(-1, WIDTH)
        return self.proj(mixed).reshape(batch, tokens, WIDTH)


class Mlp(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fc1 = nn.Linear(WIDTH, WIDTH)
        self.act = nn.GELU()
        self.fc2 = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        return self.fc2(self.act(self.fc1(x.reshape(-1, WIDTH)))).reshape(x.shape)


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(WIDTH, eps=1e-6)
        self.attn = Attention()
        self.norm2 = nn.LayerNorm(WIDTH, eps=1e-6)
        self.mlp = Mlp()

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        x = x + self.attn(self.norm1(x), cos, sin)
        return x + self.mlp(self.norm2(x))


class PatchEmbedding(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.proj = nn.Conv2d(1, WIDTH, (1, PATCH), stride=(1, PATCH))
        self.norm = nn.LayerNorm(WIDTH)
        self.act_ft = nn.GELU()

    def forward(self, x: Tensor) -> Tensor:
        return self.act_ft(self.norm(self.proj(x).permute(0, 2, 3, 1))).permute(0, 3, 1, 2)


class WaveFormer(nn.Module):
    cos: Tensor
    sin: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.patch_embed = PatchEmbedding()
        self.cls_token = nn.Parameter(0.02 * torch.randn(1, 1, WIDTH))
        self.blocks = nn.ModuleList(Block() for _ in range(BLOCKS))
        self.norm = nn.LayerNorm(WIDTH, eps=1e-6)
        self.fc_norm = nn.LayerNorm(WIDTH, eps=1e-6)
        self.head = nn.Linear(WIDTH, CLASSES)
        rates = 10000.0 ** (-torch.arange(0, HEAD_WIDTH, 2) / HEAD_WIDTH)
        angles = torch.outer(torch.arange(TOKENS), rates)[:, None, None]
        self.register_buffer("cos", angles.cos(), persistent=False)
        self.register_buffer("sin", angles.sin(), persistent=False)

    def forward(self, signal: Tensor, keep: Tensor | None = None) -> Tensor:
        """Classify signal [batch, 1, 8, 1000]. Training keeps only some tokens, 0 first."""
        x = self.patch_embed(signal).reshape(-1, WIDTH, TOKENS - 1).transpose(1, 2)
        x = torch.cat([self.cls_token.expand(x.shape[0], -1, -1), x], dim=1)
        cos, sin = self.cos, self.sin
        if keep is not None:
            x, cos, sin = x[:, keep], cos[keep], sin[keep]
        for block in self.blocks:
            x = block(x, cos, sin)
        return self.head(self.fc_norm(self.norm(x)[:, 0]))
