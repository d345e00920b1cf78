from django.contrib.auth.views import LogoutView

from casebayes.web.core.access import PUBLIC, SIGNED_IN
from casebayes.web.core.routing import ACTION, FORM, route
from casebayes.web.core.signin import second_factor_views, views

app_name = "accounts"
urlpatterns = [
    route("sign-in/", views.sign_in, "sign-in", PUBLIC, FORM),
    route("sign-out/", LogoutView.as_view(), "sign-out", SIGNED_IN, ACTION),
    route("set-up/", views.set_up, "set-up", PUBLIC, FORM),
    route("password/", views.change_password, "password", SIGNED_IN, FORM),
    route("code/", second_factor_views.give_code, "code", PUBLIC, FORM),
    route("second-factor/", second_factor_views.set_up, "second-factor", SIGNED_IN, FORM),
    route("second-factor/off/", second_factor_views.turn_off, "second-factor-off", SIGNED_IN, FORM),
]
