"""Logging in to the cloud, for tests of a Stoker in Keystone mode."""

import asyncio


async def log_in(cloud_name):
    """A Keystone token of an entry of clouds.yaml, and its project."""

    def blocking():
        import openstack.config

        session = openstack.config.get_cloud_region(cloud=cloud_name).get_session()
        return session.get_token(), session.get_project_id()

    return await asyncio.to_thread(blocking)
