package transport

var NewClient = newClient
