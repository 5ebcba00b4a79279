"""The control room: alarms, what people did about them, the health of the services, and the webhook."""
