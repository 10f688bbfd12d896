// Block RAM with one write port and one or two clocked read ports.
`default_nettype none

module ucurve_memory #(
    parameter WIDTH = 16,
    parameter DEPTH = 256,
    parameter ADDRESS_BITS = 8,
    parameter READERS = 1,
    parameter FILE = ""
) (
    input  wire                            clk,
    input  wire                            write,
    input  wire [ADDRESS_BITS-1:0]         write_address,
    input  wire [WIDTH-1:0]                write_word,
    input  wire [READERS*ADDRESS_BITS-1:0] read_addresses,
    output reg  [READERS*WIDTH-1:0]        read_words
);
    // Nothing uses a word that was read in the cycle in which it was written.
    (* no_rw_check *) reg [WIDTH-1:0] words [0:DEPTH-1];

    generate
        if (FILE != "") begin : preloaded
            initial $readmemh(FILE, words);
        end
    endgenerate

    integer port;
    always @(posedge clk) begin
        if (write) words[write_address] <= write_word;
        for (port = 0; port < READERS; port = port + 1)
            read_words[port*WIDTH +: WIDTH]
                <= words[read_addresses[port*ADDRESS_BITS +: ADDRESS_BITS]];
    end
endmodule

`default_nettype wire
