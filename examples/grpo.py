"""A few steps of TRL's GRPO on the CPU, with FuzzEval as the reward. It shows the wiring, and trains nothing of use.

pip install trl
python examples/grpo.py --session grpo     # and in another terminal: fuzzeval-tui open grpo
"""

import argparse
import tempfile

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from fuzzeval.sessions.api import Reward

INSTRUCTION = "Complete this Python function. Reply with only the code.\n\n```python\n{prompt}```"
GENERATIONS = 4


def task(name: str, arguments: str, statement: str, body: str, *calls: str) -> dict[str, str]:
    """A row like HumanEval's. These are easy enough for a tiny model to solve some of the time."""
    return {
        "task_id": f"easy/{name}",
        "entry_point": name,
        "prompt": f'def {name}({arguments}):\n    """{statement}"""\n',
        "canonical_solution": f"    return {body}\n",
        "test": "".join(f"assert {name}{call}\n" for call in calls),
    }


TASKS = [
    task("is_odd", "n", "Return True if the integer n is odd.", "n % 2 == 1", "(3) is True", "(8) is False"),
    task("last", "items", "Return the last item of a list.", "items[-1]", "([1, 2, 3]) == 3", "([4]) == 4"),
    task(
        "spread",
        "numbers",
        "Return the largest number minus the smallest.",
        "max(numbers) - min(numbers)",
        "([1, 5]) == 4",
    ),
    task("shout", "text", "Return the text in capital letters.", "text.upper()", "('hi') == 'HI'", "('a b') == 'A B'"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=4)
    parser.add_argument("--session", help="a folder in which to save the completions and their grades")
    given = parser.parse_args()

    tasks = Dataset.from_list(TASKS)
    prompts = tasks.map(
        lambda row: {"prompt": [{"role": "user", "content": INSTRUCTION.format(prompt=row["prompt"])}]}
    ).select_columns(["prompt", "task_id"])

    with Reward(tasks, partial=True, session=given.session) as reward, tempfile.TemporaryDirectory() as output:
        config = GRPOConfig(
            output_dir=output,
            max_steps=given.steps,
            num_generations=GENERATIONS,
            per_device_train_batch_size=2 * GENERATIONS,
            max_completion_length=48,
            temperature=0.8,
            learning_rate=1e-5,
            use_cpu=True,
            bf16=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
        )
        GRPOTrainer(model=given.model, reward_funcs=reward, args=config, train_dataset=prompts).train()


if __name__ == "__main__":
    main()
