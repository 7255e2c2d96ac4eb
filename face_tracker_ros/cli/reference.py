"""`face-tracker parameters`, whose output is docs/parameters.md."""

import json

import click

_INTRODUCTION = """\
# Parameters

<!-- Generated: face-tracker parameters > docs/parameters.md -->

The node, the command and the library read the same file. Start from one in `config/`.

```yaml
/**:                  # or the node's name
  ros__parameters:
    max_faces: 2
```

| Where | A file | One value |
| --- | --- | --- |
| Node | `config:=FILE` | `ros2 param set /face_tracker max_faces 2`, if the parameter is live |
| Command | `--config FILE` | `--set max_faces=2`, which overrides the file |
| Library | `Config.from_yaml(FILE)` | `Config(max_faces=2)` |

A misspelt name or a value out of range is refused, with the reason. `1` may stand for `1.0`.
"""


@click.command()
def parameters() -> None:
    """Describe every parameter, in Markdown."""
    from face_tracker_ros.config import Config, NodeConfig

    click.echo(_INTRODUCTION, nl=False)
    for title, group in (("Tracker", Config), ("Node only", NodeConfig)):
        click.echo(f"\n## {title}\n\n| Name | Default | Values | Live | Description |\n| --- | --- | --- | --- | --- |")
        for name, declared in group.declared().items():
            values = f"{declared.allowed} ({declared.unit})" if declared.unit else declared.allowed
            live = "yes" if declared.live else "no"
            click.echo(f"| `{name}` | `{json.dumps(declared.default)}` | {values} | {live} | {declared.description} |")
