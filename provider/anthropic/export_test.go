package anthropic

var EncodeRequest = encodeRequest
