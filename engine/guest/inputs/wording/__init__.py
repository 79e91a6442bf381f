"""What a prompt says about its inputs in loose words, where it lists no constraints."""
