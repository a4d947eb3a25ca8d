set breakpoint pending on

define work-item
  printf "global id (%lu, %lu, %lu), ", weft_item.global_id[0], weft_item.global_id[1], weft_item.global_id[2]
  printf "local id (%lu, %lu, %lu), ", weft_item.local_id[0], weft_item.local_id[1], weft_item.local_id[2]
  printf "group (%lu, %lu, %lu)\n", weft_item.group_id[0], weft_item.group_id[1], weft_item.group_id[2]
end
document work-item
Show the ids of the work-item that is running.
end

define break-item
  if $argc == 2
    break $arg0 if weft_item.global_id[0] == $arg1
  end
  if $argc == 3
    break $arg0 if weft_item.global_id[0] == $arg1 && weft_item.global_id[1] == $arg2
  end
  if $argc == 4
    break $arg0 if weft_item.global_id[0] == $arg1 && weft_item.global_id[1] == $arg2 && weft_item.global_id[2] == $arg3
  end
  if $argc < 2 || $argc > 4
    help break-item
  end
end
document break-item
Set a breakpoint for the work-items with a given global id.
Usage: break-item LOCATION X [Y [Z]]
end

define hook-quit
  if !$_isvoid($_exitcode)
    quit $_exitcode
  end
  if !$_isvoid($_exitsignal)
    quit 128 + $_exitsignal
  end
end
