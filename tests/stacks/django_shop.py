"""POST /broken?user=N and /fixed?user=N grant a coupon."""

from os import environ

import django
from django.conf import settings
from django.core.servers.basehttp import run
from django.core.wsgi import get_wsgi_application
from django.db import models, transaction
from django.http import HttpResponse
from django.urls import path

database = {key: environ["DB_" + key] for key in ("HOST", "PORT", "USER", "PASSWORD", "NAME")}
settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": {"ENGINE": "django.db.backends.mysql", **database}},
)
django.setup()


class Coupon(models.Model):
    stock = models.IntegerField()

    class Meta:
        app_label, db_table = "shop", "coupons"


class Grant(models.Model):
    holder = models.IntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        app_label, db_table = "shop", "grants"


@transaction.atomic
def grant(request, variant):
    coupon = (Coupon.objects.select_for_update() if variant == "fixed" else Coupon.objects).get(pk=1)
    if coupon.stock == 0:
        return HttpResponse(status=409)
    Grant.objects.create(holder=request.GET["user"])
    coupon.stock -= 1
    coupon.save()
    return HttpResponse()


urlpatterns = [path("<variant>", grant)]
run("127.0.0.1", int(environ["PORT"]), get_wsgi_application(), threading=True)
