"""The problem bank: reading problems/, checking it, and showing a variant."""
