"""Uplinks as the networks publish them, after integration.proto and the data formats page."""

import base64
import datetime
import json
import time
import uuid

EUI = "ac1f09fffe000001"
APPLICATION = "17c82e96-be03-4f38-aef3-f83d48582d97"


def _stamp(when, zone):
    moment = datetime.datetime.fromtimestamp(time.time() if when is None else when, datetime.UTC)
    return f"{moment:%Y-%m-%dT%H:%M:%S.%f}123{zone}"


def chirpstack(port, payload, counter, when=None, eui=EUI, session="00189440", spreading=7):
    stamp = _stamp(when, "+00:00")
    lora = {"bandwidth": 125000, "spreadingFactor": spreading, "codeRate": "CR_4_5"}
    event = {
        "deduplicationId": str(uuid.uuid4()),
        "time": stamp,
        "deviceInfo": {
            "tenantId": "52f14cd4-c6f1-4fbd-8f87-4025e1d49242",
            "tenantName": "ChirpStack",
            "applicationId": APPLICATION,
            "applicationName": "Field",
            "deviceProfileId": "14855bf7-d10d-4aee-b618-ebfcb64dc7ad",
            "deviceProfileName": "RAK3172",
            "deviceName": f"Camera {eui[-1]}",
            "devEui": eui,
            "deviceClassEnabled": "CLASS_A",
            "tags": {},
        },
        "devAddr": session,
        "adr": True,
        "dr": 12 - spreading,
        "fCnt": counter,
        "fPort": port,
        "confirmed": False,
        "data": base64.b64encode(payload).decode(),
        "rxInfo": [
            {
                "gatewayId": "0016c001f153a14c",
                "uplinkId": 4217106255,
                "nsTime": stamp,
                "rssi": -97,
                "snr": 6.5,
                "location": {},
                "context": "E3OWOQ==",
                "crcStatus": "CRC_OK",
            }
        ],
        "txInfo": {"frequency": 868100000, "modulation": {"lora": lora}},
        "regionConfigId": "eu868",
    }
    return f"application/{APPLICATION}/device/{eui}/event/up", json.dumps(event).encode()


def things_stack(port, payload, counter, when=None, device="bed-7", session="AXA50tHUGUucuzS/bA=="):
    stamp = _stamp(when, "Z")
    lora = {"bandwidth": 125000, "spreading_factor": 7, "coding_rate": "4/5"}
    uplink = {
        "session_key_id": session,
        "f_port": port,
        "f_cnt": counter,
        "frm_payload": base64.b64encode(payload).decode(),
        "rx_metadata": [{"gateway_ids": {"gateway_id": "barn"}, "rssi": -97, "snr": 6.5}],
        "settings": {"data_rate": {"lora": lora}, "frequency": "868300000"},
        "received_at": stamp,
        "network_ids": {"net_id": "000013", "tenant_id": "ttn", "cluster_id": "eu1"},
    }
    event = {
        "end_device_ids": {
            "device_id": device,
            "application_ids": {"application_id": "field"},
            "dev_eui": "AC1F09FFFE000007",
            "join_eui": "0000000000000000",
            "dev_addr": "260BB929",
        },
        "correlation_ids": ["gs:uplink:01E0WZGSZWT07NE5TS2APTV1Z9"],
        "received_at": stamp,
        "uplink_message": {name: value for name, value in uplink.items() if value},
    }
    return f"v3/field@ttn/devices/{device}/up", json.dumps(event).encode()
