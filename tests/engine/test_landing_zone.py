import json

import yaml

from tests.project import Project

TEXT = '#cloud-config\nwrite_files:\n  - path: /etc/motd\n    content: |\n      "Grüße": 🚀 $HOME\n\n      bye\n'


def test_user_data_arrives_as_the_same_bytes_from_any_source_and_an_entry_wins(tmp_path, sandbox):
    zone = Project.example(tmp_path / "zone", sandbox, "landing-zone")
    file = zone.folder / "stacks" / "Pulumi.landing-zone.yaml"
    document = yaml.safe_load(file.read_text())
    config = document["config"]
    config["onchange-examples:user_data"] = {"workload": TEXT, "management": TEXT}
    config["onchange-examples:vsi"][0]["user_data"] = None
    file.write_text("\ufeff" + yaml.safe_dump(document), newline="\r\n")
    assert zone.fails(saying="user_data.management: reaches no VSI") == []
    del config["onchange-examples:user_data"]["management"]
    file.write_text("\ufeff" + yaml.safe_dump(document), newline="\r\n")
    zone.up()
    assert zone.live("app-zone-1-001")["userData"] == TEXT
    assert "userData" not in zone.live("jump-zone-1-001")

    zone.pulumi("config", "set", "--secret", "--path", "user_data.workload", input=TEXT.replace("\n", "\r\n"))
    assert zone.deploy() == []
    assert "bye" not in zone.pulumi("stack", "export")

    zone.pulumi(
        "config", "set", "override", json.dumps({"user_data": {"workload": {"user_data": TEXT + "\n\n"}}}, indent="\t")
    )
    assert zone.deploy() == []
