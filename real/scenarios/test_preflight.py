"""The provider's own look-ups, and its own words for what is not there."""


def test_nothing_is_touched_for_an_edit_that_the_cloud_cannot_take(lab_trial, openstack):
    trial, absent = lab_trial, openstack.missing_id()
    first = trial.deploy(trial.group("node")).after

    def refusal(**edit):
        trial.stack.write(trial.group("node", **edit))
        assert trial.up(fails=True).after == first
        return trial.stack.review(fails=True)["error"]

    network = {"name": "private", "network_id": absent, "subnet_id": absent}
    said = refusal(image_id=absent, flavor="lrge", key_pair="nobody", networks=[network])
    lacking = (f"image {absent}", "flavor lrge", "key pair nobody", f"network {absent}", f"subnet {absent}")
    assert [what for what in lacking if f"the cloud has no {what}" not in said] == []

    with openstack.quota(cores=1):
        assert "to 2 cores, and it may have 1" in refusal(flavor="large")
    with openstack.quota(instances=0):
        assert "to 1 servers, and it may have 0" in refusal(image_id=openstack.image_id("image-b"))
    with openstack.quota(instances=1):
        assert f"image-a ({openstack.image_id('image-a')})" in trial.stack.run(
            "onchange", "review", "--format=markdown", "--no-gate"
        )
        assert trial.deploy().effects == {"node-0": "replace"}
