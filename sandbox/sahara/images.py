"""The registry of images, which lives on Glance's own objects."""

from stoker.sandbox.service import Answer, Call, Caller, Refuse, Service
from stoker.sandbox.world import World
from stoker.schemas.values import Json, JsonMap

USER, TEXT, TAG = "_sahara_username", "_sahara_description", "_sahara_tag_"


def shown(image: JsonMap) -> JsonMap:
    tags = [key.removeprefix(TAG) for key in image if key.startswith(TAG)]
    registration = {"username": image.get(USER, ""), "description": image.get(TEXT, ""), "tags": tags}
    return {"id": image["id"], "name": image["name"], **registration}


def registered_image(world: World, caller: Caller, image_id: str) -> JsonMap:
    image = shown(world.collections["images"].get(caller, image_id))
    if not image["username"]:
        raise Refuse(400, f"Image {image_id} is not registered in Sahara", "IMAGE_NOT_REGISTERED")
    return image


class Registry(Service):
    def add_routes(self) -> None:
        self.route("GET", "/images", self._list)
        self.route("GET", "/images/{id}", self._show)
        self.route("POST", "/images/{id}", self._register)
        self.route("DELETE", "/images/{id}", self._unregister)
        self.route("POST", "/images/{id}/tag", self._tag)
        self.route("POST", "/images/{id}/untag", self._untag)

    def _list(self, call: Call) -> Json:
        images = self.world.collections["images"]
        listed = [shown(image) for image in images.all() if image.get(USER) and images.visible(call.caller, image)]
        return {"images": [image for image in listed if (call.option("name") or "") in image["name"]]}

    def _show(self, call: Call) -> Json:
        return {"image": registered_image(self.world, call.caller, call.params["id"])}

    def _image(self, call: Call) -> JsonMap:
        images = self.world.collections["images"]
        image = images.get(call.caller, call.params["id"])
        images.require_owner(call.caller, image)
        return image

    def _register(self, call: Call) -> Json:
        image = self._image(call)
        image.update({USER: call.body["username"], TEXT: call.body.get("description") or image.get(TEXT, "")})
        return Answer(202, {"image": shown(image)})

    def _unregister(self, call: Call) -> None:
        image = self._image(call)
        for key in [key for key in image if key.startswith("_sahara")]:
            del image[key]

    def _tag(self, call: Call) -> Json:
        image = self._image(call)
        image.update({TAG + tag: "True" for tag in call.body["tags"]})
        return Answer(202, {"image": shown(image)})

    def _untag(self, call: Call) -> Json:
        image = self._image(call)
        for tag in call.body["tags"]:
            image.pop(TAG + tag, None)
        return Answer(202, {"image": shown(image)})
