from testdriver.executor import Rejected, Unsupported, serve


def obey(test):
    match test["do"]:
        case "print":
            print('{"label":"stray","result":"printed"}', end="")
        case "reject":
            raise Rejected(test["value"])
        case "decline":
            raise Unsupported(test["value"])
        case "panic":
            raise RecursionError("on purpose")
        case "unwritable":
            return [float("nan")]
        case "overflow":
            return {"a": (1, float("inf"))}
    return test["value"]


serve({"protocol": obey}, platform="obedient", platformVersion="1")
