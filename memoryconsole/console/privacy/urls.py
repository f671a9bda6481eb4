from django.urls import include, path

from memoryconsole.console.privacy import erasures, exports, people, public, requests, settings

desk = [
    path("register.csv", requests.download_register, name="privacy_register"),
    path("requests/new", requests.take_in, name="privacy_take_in"),
    path("requests/<uuid:id>", requests.detail, name="privacy_request"),
    path("requests/<uuid:id>/match", requests.match, name="privacy_match"),
    path("requests/<uuid:id>/told", requests.told, name="privacy_told"),
    path("requests/<uuid:id>/memories/<uuid:memory_id>", requests.rectify, name="privacy_rectify"),
    path("requests/<uuid:id>/<slug:name>", requests.step, name="privacy_step"),
    path("people", people.find, name="privacy_people"),
    path("people/<uuid:id>", people.person, name="privacy_person"),
    path("people/<uuid:id>/export", people.export, name="privacy_start_export"),
    path("people/<uuid:id>/merge", people.merge_into, name="privacy_merge"),
    path("people/<uuid:id>/hold", people.place_hold, name="privacy_hold"),
    path("people/<uuid:id>/restriction", people.restrict, name="privacy_restrict"),
    path("holds/<uuid:id>/review", people.change_hold, {"release": False}, "privacy_review_hold"),
    path("holds/<uuid:id>/release", people.change_hold, {"release": True}, "privacy_release_hold"),
    path("objection", people.objection, name="privacy_objection"),
    path("erasures", erasures.index, name="privacy_erasures"),
    path("erasures/new", erasures.new, name="privacy_erase"),
    path("erasures/<uuid:id>", erasures.detail, name="privacy_erasure"),
    path("exports/<uuid:id>", exports.detail, name="privacy_export"),
    path("exports/<uuid:id>/download", exports.download, name="privacy_download"),
    path("exports/<uuid:id>/revoke", exports.revoke, name="privacy_revoke"),
    path("mentions", exports.mentions, name="privacy_mentions"),
    path("mentions/decide", exports.decide, name="privacy_decide"),
    path("retention", settings.lifetimes, name="privacy_retention"),
    path("retention/close", settings.close_scope, name="privacy_close_scope"),
    path("settings", settings.settings, name="privacy_settings"),
    path("settings/agents/<uuid:id>", settings.agent, name="privacy_agent"),
    path("settings/test-email", settings.test_email, name="privacy_test_email"),
]

urlpatterns = [
    path("staff/privacy", requests.index, name="privacy"),
    path("staff/privacy/", include(desk)),
    path("requests/<str:token>", public.status, name="request_status"),
    path("receipts/<str:token>", public.receipt, name="receipt"),
    path("receipts/<str:token>/file", public.receipt_file, name="receipt_file"),
    path("downloads/<str:token>", public.shared_export, name="shared_export"),
]
