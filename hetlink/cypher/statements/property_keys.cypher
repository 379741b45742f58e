RETURN COLLECT { CALL db.propertyKeys() YIELD propertyKey RETURN propertyKey } AS keys
